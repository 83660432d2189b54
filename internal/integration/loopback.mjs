// An SDK that misses its variable would call its provider. With this loaded, no name but an address resolves.
import dns from "node:dns";

dns.lookup = (name) => {
  throw new Error(`the client tried to reach ${name}`);
};
