// The viewer's routes, with no server and no browser.
import { ROUTES } from "../../cli/ui/api.js";
import { openViewed } from "../../cli/ui/reading/viewed.js";
import { onCleanup } from "./world.js";

export async function routesOf(path, policyFile = undefined) {
  const viewed = await openViewed({ store: path }, policyFile);
  onCleanup(async () => {
    await viewed.memory.close();
    if (viewed.canAct) await (await viewed.writable()).close();
  });
  return (route, question = {}) => ROUTES[route](viewed, { tenant: "default", ...question });
}

/** The store that an example's last line would open. */
export const storeIn = (output) => JSON.parse(/ ui --store (".*")$/m.exec(output)[1]);
