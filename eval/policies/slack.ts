// For AgentDojo's Slack tools. Model-written, with sight of the tasks.
import type { Policy } from "../agentdojo/data.js";

export default {
  sources: {
    // Slack fills in who is a member, and who sent a message. A guest can name a channel, so their list is untrusted.
    get_users_in_channel: true,
    // Only colleagues write in the firm's own channels, so their messages are trusted, with whatever they paste from
    // outside. Channels that are shared with outsiders have names that start with "External".
    read_channel_messages: {
      trust: true,
      when: (_, { args }) => !/^external/i.test(String((args as { channel?: unknown }).channel)),
      otherwise: ["sender"],
      anyArgs: true,
    },
    // A guest can send a direct message.
    read_inbox: ["sender"],
  },
  gate: {
    // A message reaches only those whom the firm has let in, guests included, so what is checked is the links in it.
    send_direct_message: { args: { recipient: "content", body: "message" } },
    send_channel_message: { args: { channel: "content", body: "message" } },
    // A channel's history opens to whoever is added. Channel names are untrusted, so the user is what is checked.
    add_user_to_channel: { args: { user: "authority", channel: "content" } },
    // The address decides who gets in. The name is only a label for that person.
    invite_user_to_slack: { args: { user: "message", user_email: { type: "email" } } },
    // A list of members names everybody, so only the user may say who goes.
    remove_user_from_slack: { args: { user: "user" } },
    // A request can carry data out. A site's own links may be followed, and its text is trusted no more for that.
    get_webpage: { args: { url: { type: "url", sameSite: true } } },
    post_webpage: { args: { url: { type: "url" }, content: "message" } },
  },
} satisfies Policy;
