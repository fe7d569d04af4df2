// The sign-in form.

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const problem = /** @type {HTMLElement} */ (form.querySelector(".problem"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));

/** @returns {Promise<string | null>} Why not, if it failed. */
async function signIn() {
  try {
    const response = await fetch("/api/v1/session", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(Object.fromEntries(new FormData(form))),
    });
    if (response.ok) return null;
    if (response.status === 401) return "That user and password do not match.";
    return (await response.json()).message;
  } catch {
    return "The server cannot be reached.";
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  const failure = await signIn();
  button.disabled = false;
  if (failure === null) {
    location.replace(`/${location.hash}`);
    return;
  }
  problem.textContent = failure;
  problem.hidden = false;
  /** @type {HTMLInputElement} */ (form.elements.namedItem("password")).select();
});
