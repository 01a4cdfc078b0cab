// What this server lets the page choose. It is asked for again until it has been given.

import { request } from "./server.js";

let asking = null;
export let offer = null;

export async function loadOffer() {
  asking ??= request("/page/offer").then((response) => response.json());
  try {
    return (offer = await asking);
  } catch (error) {
    asking = null;
    throw error;
  }
}

/** A server that was away may have come back with other settings. */
export function forgetOffer() {
  asking = null;
}
