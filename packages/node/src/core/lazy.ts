/** Defines a property whose value is made when it is first read. It can be overwritten like any other. */
export function defineLazy(
  target: object,
  name: string | symbol,
  make: () => unknown,
  enumerable: boolean = true,
): void {
  const settle = (value: unknown): unknown => {
    Reflect.defineProperty(target, name, { value, writable: true, configurable: true, enumerable });
    return value;
  };
  // A library may look for the very global that it is being loaded to provide, and must then find nothing.
  const get = (): unknown => {
    const value = make();
    return value === undefined ? value : settle(value);
  };
  Object.defineProperty(target, name, { get, set: settle, configurable: true, enumerable });
}
