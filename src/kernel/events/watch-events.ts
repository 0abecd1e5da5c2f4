/** The bits of inotify(7). */
export const WatchEvent = {
  access: 0x1,
  modify: 0x2,
  attributes: 0x4,
  closeWrite: 0x8,
  closeRead: 0x10,
  open: 0x20,
  movedFrom: 0x40,
  movedTo: 0x80,
  create: 0x100,
  delete: 0x200,
  deleteSelf: 0x400,
  moveSelf: 0x800,
  all: 0xfff,
  overflow: 0x4000,
  ignored: 0x8000,
  isFolder: 0x40000000,
} as const;

export const WatchFlag = {
  onlyFolder: 0x1000000,
  dontFollow: 0x2000000,
  notUnlinked: 0x4000000,
  onlyNew: 0x10000000,
  add: 0x20000000,
  once: 1 << 31,
} as const;
