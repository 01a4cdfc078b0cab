// Requests to the server, and what the page is told of its presence.

import { words } from "./language.js";
import { translatedError } from "./messages.js";

/** Dispatches "away", "back" and "locked". */
export const presence = new EventTarget();

export class Refusal extends Error {
  /** A status of 0 means that there was no reply. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const runPath = (id, rest = "") => `/page/runs/${encodeURIComponent(id)}${rest}`;

export async function request(path, options = {}) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
  }
  // A proxy answers with these for a server that is down.
  if (!response || [502, 503, 504].includes(response.status)) {
    presence.dispatchEvent(new Event("away"));
    throw new Refusal(0, words.unsent);
  }
  presence.dispatchEvent(new Event("back"));
  if (response.ok) return response;
  if (response.status === 401) presence.dispatchEvent(new Event("locked"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, detail ? translatedError(detail) : words.broken(response.status));
}

export function post(path, body = {}) {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** Server-sent events. Not with EventSource, which hides the reason for a refusal. */
export async function* events(path, signal) {
  const reader = (await request(path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read; !(read = await reader.read()).done; ) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
