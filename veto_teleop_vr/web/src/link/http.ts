/** A request with the lab's key. Rejects with a sentence. */
export async function ask(
  method: string,
  path: string,
  key: string,
  body?: Blob,
): Promise<Response> {
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The lab cannot be reached.");
  });
  if (response.ok) return response;
  throw new Error((await response.text()) || `The server answered ${response.status}.`);
}
