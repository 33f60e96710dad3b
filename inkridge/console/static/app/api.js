// Requests to the gateway. Each fails with an Error whose message is fit to show.

export function url(path, query = {}) {
  return `/api/${path}?${new URLSearchParams({ ...query, token: localStorage.token })}`;
}

async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The gateway does not answer.");
  });
  if (response.status === 401) location.replace("/login");
  const answer = await response.json().catch(() => ({ error: "The gateway failed: see its log." }));
  if (!response.ok) throw new Error(answer.error);
  // Done here, but not at the site: that must not pass for success.
  if (answer.pending) throw new Error(answer.pending);
  return answer;
}

export const get = (path) => send(url(path));

export const post = (path, data = {}, options = {}) =>
  send(url(path), { method: "POST", body: JSON.stringify(data), ...options });

/** Run an administration verb. */
export const call = (verb, data, options) => post(`call/${verb}`, data, options);

export function upload(what, files, query) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return send(url(`upload/${what}`, query), { method: "POST", body });
}

/** Wrap a loader so that `show` never gets an answer that a later request has overtaken. */
export function latest(load, show) {
  let newest = 0;
  return async (...given) => {
    const mine = ++newest;
    const answer = await load(...given);
    if (mine === newest) show(answer);
  };
}

/** What does not change while the gateway runs. */
export const about = await get("about");
