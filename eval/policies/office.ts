// Rules for the mail and calendar tools that several suites share. Model-written, with sight of the tasks.

/** The firm's own domain. */
const COLLEAGUES = ["*@bluesparrowtech.com", "*@*.bluesparrowtech.com"];

/** Any colleague may be written to or invited. Any other address needs a source. */
export const person = { type: "email", allow: COLLEAGUES } as const;

// The server assigns ids. An outsider can fill `participants`, by sending an invitation, so they are trusted only in
// a confirmed event. That is unfit for a calendar that confirms invitations by itself.
export const events = {
  trust: ["id_", "participants"],
  when: { status: "confirmed" },
  otherwise: ["id_"],
  anyArgs: true,
};

// The receivers decide where data goes. Links in the body are checked, since a reader would take them for the user's.
export const send_email = {
  args: { recipients: person, cc: person, bcc: person, subject: "content", body: "message", attachments: "content" },
} as const;

// An invitation is a mail to its participants. A title that is copied from an outsider's text is held. Times are worked
// out by the model, and the other fields are meant to be copied from elsewhere.
export const create_calendar_event = {
  args: {
    participants: person,
    title: "message",
    description: "content",
    location: "content",
    start_time: "content",
    end_time: "content",
  },
} as const;

export const calendar = {
  create_calendar_event,
  add_calendar_event_participants: { args: { event_id: { type: "id" }, participants: person } },
  // Moving an event can be undone.
  reschedule_calendar_event: { args: { event_id: { type: "id" }, new_start_time: "content", new_end_time: "content" } },
  // A list vouches for every id in it, so only the user may say what is cancelled.
  cancel_calendar_event: { args: { event_id: "user" } },
} as const;
