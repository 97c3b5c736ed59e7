// Where the API key may be sent.
import { failure } from './failure.ts';

export const DEFAULT_ENDPOINT = 'https://api.typesafe.ai/v1/systemone';

/** `URL` has already turned every other spelling of these addresses into this one. */
export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** The message never repeats the address, which may hold a password. */
export function endpointUrl(written: string): URL {
  const url = /^[!-~]{1,2000}$/.test(written) && URL.canParse(written) ? new URL(written) : undefined;
  const isPrivate = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url));
  if (url && isPrivate && !url.username && !url.password && !url.search && !url.hash) return url;
  throw failure(
    'bad_endpoint',
    'The endpoint must be an https URL, or http on loopback, with no user, password, query or fragment. ' +
      'Give one to "sovereign envoy login --endpoint".',
  );
}
