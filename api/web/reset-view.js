// Setting a new password, by a link from an admin.

import { call } from "./api.js";
import { form } from "./form.js";
import { aside, enter, narrowPage } from "./login-view.js";
import { newPassword } from "./password.js";

/** @param {import("./router.js").Visit} visit */
export function resetView({ query, setTitle }) {
  setTitle("Set a new password");
  const token = query.get("token");
  /** @param {Record<string, string>} values */
  const send = ({ password }) => call("POST", "password-resets", { token, password }).then(() => enter("/"));
  return narrowPage(
    "Set a new password",
    token
      ? form({ label: "Save and log in", send }, ...newPassword("New password"))
      : aside("This address is incomplete. Open the whole link that an admin sent you."),
  );
}
