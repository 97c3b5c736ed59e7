/** Loads at first use, and only once. Importing a loaded module again still goes through Node's resolver. */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}

interface Store<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** A function that works each answer out once. Give it a `WeakMap` to keep answers only as long as their keys. */
export function remembered<Key, Value>(
  compute: (key: Key) => Value,
  store: Store<Key, Value> = new Map(),
): (key: Key) => Value {
  return (key) => {
    const value = store.get(key) ?? compute(key);
    store.set(key, value);
    return value;
  };
}

/** Call it after adding one entry to a map that must stay small. If that was one too many, the oldest goes. */
export function keepAtMost<Key>(map: Map<Key, unknown>, most: number): void {
  if (map.size > most) map.delete(map.keys().next().value as Key);
}
