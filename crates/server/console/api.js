// Talks to the server. The token goes in a header and never in a cookie, so no other site can use it.

const KEY = "inoculate-token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`, {});

export const post = (path, body = {}) => call(path, { method: "POST", body: JSON.stringify(body) });

async function call(path, options) {
  const response = await fetch(`api/${path}`, { ...options, headers: { authorization: `Bearer ${token.get()}` } });
  const answer = await response.json();
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error.message.replace("Inoculate: ", "")), { status: response.status });
}

const answers = new Map();

// Asks again only when `stamp` differs from the last time.
export function remembered(path, query, stamp) {
  const key = `${path}?${new URLSearchParams(query)}`;
  if (answers.get(key)?.stamp !== stamp) {
    if (answers.size > 500) answers.clear();
    const answer = get(path, query);
    answer.catch(() => answers.delete(key));
    answers.set(key, { stamp, answer });
  }
  return answers.get(key).answer;
}

export const forgetAnswers = () => answers.clear();
