import { Runtime } from 'hermitsh';

export async function runOnTwoSlots(script: string) {
  await using runtime = new Runtime({ slots: 2 });
  const sandbox = await runtime.create();
  return { ...(await sandbox.exec(script)), slots: runtime.status().slots.length };
}
