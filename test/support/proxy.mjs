// A TCP proxy on loopback whose connections can go silent: they pass nothing more, not even their closing.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { URL } from "node:url";

export async function proxyFor(url) {
  const links = new Set();
  let trigger;
  const server = createServer((client) => {
    const link = { silent: false, sockets: [client, connect(Number(new URL(url).port), "127.0.0.1")] };
    links.add(link);
    for (const [from, to] of [link.sockets, link.sockets.toReversed()]) {
      from.setNoDelay().on("error", () => undefined);
      from.on("close", () => link.silent || (to.destroy(), links.delete(link)));
      from.on("data", (data) => {
        if (from === client && trigger && data.includes(trigger.text)) {
          link.silent = true;
          trigger.resolve();
          trigger = undefined;
        }
        if (!link.silent) to.write(data);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: Object.assign(new URL(url), { port: server.address().port }).href,
    /** Resolves once a connection has gone silent instead of sending this text. */
    silenceAt: (text) => new Promise((resolve) => (trigger = { text, resolve })),
    silenceAll: () => links.forEach((link) => (link.silent = true)),
    close() {
      for (const { sockets } of links) sockets.forEach((socket) => socket.destroy());
      server.close();
    },
  };
}
