// The server's HTTP interface.

/** @param {string} method @param {string} path @param {BodyInit} [body] @returns {Promise<any>} */
async function call(method, path, body = undefined) {
  const response = await fetch(`/api/${path}`, { method, body }).catch(() => {
    throw new Error("scoregaze is not answering. Start “scoregaze serve” on the computer, and try again.");
  });
  const answer = await response
    .json()
    .catch(() => ({ error: `The server failed (${response.status}). Reload the page and try again.` }));
  if (!response.ok)
    throw Object.assign(new Error(answer.error), { isDamaged: Boolean(answer.damaged), status: response.status });
  return answer;
}

/** @typedef {{id: string, title: string, changed: number, pictures: number, files: string[], problem: string | null, damaged: boolean}} Listed */

const MAX_FILE_BYTES = 200e6;
const MAX_UPLOAD_BYTES = 10e9;

/** @param {any} error */
export const isNotFound = (error) => error.status === 404;

/** @returns {Promise<{pieces: Listed[], deleted: Listed[], library: boolean}>} */
export const list = () => call("GET", "pieces");

/** @returns {Promise<Piece>} */
export const create = () => call("POST", "pieces");

/** @returns {Promise<Piece>} */
export const example = () => call("POST", "example");

/** @param {string} id @returns {Promise<Piece>} */
export const read = (id) => call("GET", `pieces/${id}`);

/** @param {string} id @param {Change} change @returns {Promise<Piece>} */
export function change(id, [kind, what]) {
  if (kind === "settings") return call("PATCH", `pieces/${id}`, JSON.stringify(what));
  if (kind === "recordings") return send(`pieces/${id}/recordings`, what, MAX_UPLOAD_BYTES);
  if (kind === "files") return call("DELETE", `pieces/${id}/files/${what.id}`);
  if (kind === "undo") return call("POST", `pieces/${id}/removals/${what.id}/undo`);
  return call("POST", `pieces/${id}/${kind}`, JSON.stringify(what));
}

/** @param {string} id @param {string} removal @returns {Promise<Piece>} */
export const forget = (id, removal) => call("DELETE", `pieces/${id}/removals/${removal}`);

/** @param {string} id @returns {Promise<Piece>} */
export const repair = (id) => call("POST", `pieces/${id}/repair`);

/** @param {string} id */
export const remove = (id) => call("DELETE", `pieces/${id}`);

/** @param {string} id */
export const undelete = (id) => call("POST", `deleted/${id}/undo`);

/** @param {string} id */
export const purge = (id) => call("DELETE", `deleted/${id}`);

/** @param {string} path @param {File} file */
async function send(path, file, limit = MAX_FILE_BYTES) {
  // The server refuses it too, but a browser that is still sending may not hear why.
  if (file.size > limit) throw new Error(`${file.name}: is over the limit of ${limit / 1e6} MB`);
  return call("POST", `${path}?${new URLSearchParams({ name: file.name })}`, file);
}

/** @param {string} id @param {File} file @returns {Promise<Piece>} */
export const addFile = (id, file) => send(`pieces/${id}/files`, file);

/** Whether a picture shows the piece's music. @param {string} id @param {File} file @returns {Promise<boolean>} */
export const matches = async (id, file) => (await send(`pieces/${id}/match`, file)).matched;

/** @param {string} id @param {string} camera @param {Blob} frame @returns {Promise<{pages: (SentSheet & {problem: string | null})[]}>} */
export const track = (id, camera, frame) => call("POST", `pieces/${id}/cameras/${camera}`, frame);

/** @param {string} id @param {number} rate @param {Expected} expected @returns {Promise<string>} */
export const openListener = async (id, rate, expected) =>
  (await call("POST", `pieces/${id}/listeners`, JSON.stringify({ rate, ...expected }))).id;

/** @param {string} listener @param {Int16Array<ArrayBuffer>[]} blocks @param {Record<string, number[]>} pitches @returns {Promise<Heard>} */
export function listen(listener, blocks, pitches) {
  const query = new URLSearchParams(Object.entries(pitches).map(([kind, own]) => [kind, own.join()]));
  const sound = Int16Array.from(blocks.flatMap((block) => [...block])); // a Blob takes a detour through another process
  return call("POST", `listeners/${listener}?${query}`, sound);
}

/** @param {string} listener */
export const closeListener = (listener) => call("DELETE", `listeners/${listener}`);

/** @param {string} recording its path @returns {Promise<RecordingTimes>} */
export const times = (recording) => call("GET", recording);

/** @param {string} id @returns {Performances} */
export function performances(id) {
  /** @type {Promise<unknown>} */
  let added = Promise.resolve();
  return {
    add(performance) {
      added = call("POST", `pieces/${id}/performances`, JSON.stringify(performance));
      added.then(() => {}); // a failure is told to the user, as any that is not caught
    },
    async list() {
      await added.catch(() => {});
      return (await call("GET", `pieces/${id}/performances`)).performances;
    },
  };
}

/** @param {File} file @returns {Promise<string[]>} the ids of its pieces */
export const unpack = async (file) => (await send("archive", file, MAX_UPLOAD_BYTES)).pieces;
