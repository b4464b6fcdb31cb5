// Every action goes through one dialog, which names its target and takes a name and a reason for the signed record.
import { field, h, warning, type Child } from "./dom.js";
import { form, here, refresh } from "./place.js";

export interface Action {
  /** On the button that opens the dialog. */
  readonly verb: string;
  /** Tells that button from the others of a list, for a screen reader. */
  readonly target: string;
  readonly question: string;
  readonly details: () => Child[];
  /** Set for the answer to a waiting call. Its record is a decision, which keeps a name and no reason. */
  readonly isAnswer?: boolean;
  /** Returns what was done. */
  readonly act: (signed: { by: string; reason: string }) => Promise<string>;
}

let canAct = false;

/** A viewer that has no private key shows no button. */
export function allowActions(allowed: boolean): void {
  canAct = allowed;
  document.querySelector<HTMLElement>("#read-only")!.hidden = allowed;
}

/** The second click of a double click may land on whatever the first has put under the pointer. */
function ignoreSecondClicks(button: HTMLButtonElement): HTMLButtonElement {
  button.addEventListener("click", (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
  return button;
}

function openDialog({ verb, question, details, isAnswer, act }: Action): void {
  const required = { required: "", pattern: ".*\\S.*" };
  const by = h("input", { ...required, maxlength: 256, value: localStorage.getItem("name") ?? "" });
  const reason = h("input", { ...required, maxlength: 2000 });
  const confirm = ignoreSecondClicks(h("button", { class: "danger" }, `Yes, ${verb.toLowerCase()}`));
  const cancel = ignoreSecondClicks(h("button", { type: "button" }, "Cancel"));
  const failure = h("div", { role: "alert", tabindex: -1 });
  let hasTried = false;

  async function submit(): Promise<void> {
    if (confirm.disabled) return;
    // A request that has been sent cannot be called back, so nothing offers that.
    confirm.disabled = cancel.disabled = hasTried = true;
    dialog.setAttribute("closedby", "none");
    failure.replaceChildren(h("p", {}, "Signing… It can no longer be cancelled."));
    failure.focus();
    localStorage.setItem("name", by.value.trim());
    try {
      const done = await act({ by: by.value.trim(), reason: reason.value.trim() });
      refresh(isAnswer ? done : `${done} The record is under Actions.`);
    } catch (error) {
      const { message } = error as Error;
      if (!dialog.open || !dialog.isConnected) refresh(`⚠ ${message}`);
      failure.replaceChildren(warning(message));
      failure.focus();
      confirm.disabled = cancel.disabled = false;
      dialog.removeAttribute("closedby");
    }
  }

  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h("h2", { id: "question" }, question),
    h("p", {}, `Tenant: ${here().get("tenant")}`),
    ...details(),
    form(
      () => void submit(),
      field("Your name", by),
      !isAnswer && field("Reason", reason),
      failure,
      h("div", {}, cancel, confirm),
    ),
  );
  cancel.addEventListener("click", () => dialog.close());
  dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
  dialog.addEventListener("close", () => {
    dialog.remove();
    // A refusal means that the list behind the dialog is out of date.
    if (hasTried) refresh();
  });
  document.body.append(dialog);
  dialog.showModal();
  (by.value && !isAnswer ? reason : by).focus({ preventScroll: true });
}

export function actionButton(action: Action): Child {
  if (!canAct) return undefined;
  const { verb, target } = action;
  const button = ignoreSecondClicks(h("button", { type: "button", "aria-label": `${verb} ${target}` }, verb));
  button.addEventListener("click", () => openDialog(action));
  return button;
}
