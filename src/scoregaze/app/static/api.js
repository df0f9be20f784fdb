// The server's HTTP interface.

/** @param {string} method @param {string} path @param {BodyInit} [body] @returns {Promise<any>} */
async function call(method, path, body = undefined) {
  const response = await fetch(`/api/${path}`, { method, body }).catch(() => {
    throw new Error("scoregaze is not answering. Is “scoregaze serve” still running?");
  });
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @typedef {{id: string, title: string, changed: number, pictures: number}} Listed */

const MAX_FILE_BYTES = 200e6;

/** @returns {Promise<{pieces: Listed[], library: boolean}>} */
export const list = () => call("GET", "pieces");

/** @returns {Promise<Piece>} */
export const create = () => call("POST", "pieces");

/** @returns {Promise<Piece>} */
export const example = () => call("POST", "example");

/** @param {string} id @returns {Promise<Piece>} */
export const read = (id) => call("GET", `pieces/${id}`);

/** @param {string} id @param {Partial<Edits>} changes @returns {Promise<Piece>} */
export const change = (id, changes) => call("PATCH", `pieces/${id}`, JSON.stringify(changes));

/** @param {string} id */
export const remove = (id) => call("DELETE", `pieces/${id}`);

/** @param {string} id @param {File} file @returns {Promise<Piece>} */
export async function addFile(id, file) {
  // The server refuses it too, but a browser that is still sending may not hear why.
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name}: is over the limit of ${MAX_FILE_BYTES / 1e6} MB`);
  return call("POST", `pieces/${id}/files?${new URLSearchParams({ name: file.name })}`, file);
}

/** @param {string} id @param {string} file @returns {Promise<Piece>} */
export const removeFile = (id, file) => call("DELETE", `pieces/${id}/files/${file}`);

/** @param {string} id @param {string} camera @param {Blob} frame @returns {Promise<{pages: (SentSheet & {problem: string | null})[]}>} */
export const track = (id, camera, frame) => call("POST", `pieces/${id}/cameras/${camera}`, frame);
