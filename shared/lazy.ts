/** Loads a module once, at first use. It is faster than repeating `import()`, which goes through Node's resolver. */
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

/** Caches a function's results. Pass a `WeakMap` to keep each result only as long as its key exists. */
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

/** Drops the oldest entry if a map has more than `most`. Call it after each addition. */
export function keepAtMost<Key>(map: Map<Key, unknown>, most: number): void {
  if (map.size > most) map.delete(map.keys().next().value as Key);
}
