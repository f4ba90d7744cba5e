// A claim can have thousands of pods, and a mistake can give thousands of volumes one handle.

/** Puts an item into a list that is sorted by name, in the place of its namesake, which it returns. Undefined removes. */
export function replaceNamed<Item>(
  items: Item[],
  nameOf: (item: Item) => string,
  name: string,
  item: Item | undefined,
): Item | undefined {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (nameOf(items[middle] as Item) < name) low = middle + 1;
    else high = middle;
  }
  const there = items[low];
  const [replaced] = items.splice(
    low,
    Number(there !== undefined && nameOf(there) === name),
    ...(item === undefined ? [] : [item]),
  );
  return replaced;
}

export function setMember(names: string[], name: string, isMember: boolean): void {
  replaceNamed(names, String, name, isMember ? name : undefined);
}
