// Requests to the dashboard. Storage belongs to one origin, port included, so no other server on
// this machine is given the token, as it would be given a cookie.

const TOKEN = "taskloom-token";

export function keepToken(token) {
  localStorage.setItem(TOKEN, token);
}

export function request(address, options = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  return fetch(address, { ...options, headers }).catch(() => {
    throw new Error("The dashboard does not answer.");
  });
}

// The page that a response holds, with the address that it came from in the end.
export async function pageOf(response) {
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.getElementById("main")) throw new Error(text);
  const address = new URL(response.url);
  const notice = address.searchParams.get("notice");
  address.searchParams.delete("notice");
  return { page, address, notice, ok: response.ok };
}
