// The first code to run. It loads the other units, each when it is first required.

const units = new Map<string, { exports: Loose }>();

function load(id: string): Loose {
  const known = units.get(id);
  if (known) return known.exports;
  if (id.startsWith('node:')) return load('core/builtins').loadBuiltin(id.slice('node:'.length));
  const unit = { exports: {} };
  units.set(id, unit);
  try {
    native.loadUnit(id.replaceAll('/', '.'))(unit, unit.exports, load, native);
  } catch (error) {
    units.delete(id);
    throw error;
  }
  return unit.exports;
}

native.require = load;
load('core/start');
