// What the tests of the syslog-ng recipe share.
import fs from 'node:fs';

const blocks = [...fs.readFileSync('docs/reference/events.md', 'utf8').matchAll(/^```[\w-]*\n(.*?)^```$/gms)];
const blockWith = (text) => blocks.find((block) => block[1].includes(text))[1];

/** As the manual has them. */
export const RECIPES = {
  sender: blockWith('source sovereign_events'),
  receiver: blockWith('source sovereign_laptops'),
  alerts: blockWith('jq -Rrn'),
};

/** A script that makes an authority, and the certificates of a laptop and of a receiver on loopback. */
export const makeCertificates = `
new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name -keyout $name.key -out $name.pem "$@" 2>/dev/null; }
new ca
for name in laptop receiver; do
  new $name -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
done`;
