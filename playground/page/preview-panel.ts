import type { Sandbox } from 'hermitsh';
import { byId, complain } from './dom.ts';
import { showTool } from './panes.ts';

/** Shows each server as it starts to listen, and whatever address the user enters. */
export function offerPreview(sandbox: Sandbox): void {
  const port = byId<HTMLInputElement>('port');
  const path = byId<HTMLInputElement>('path');
  const frame = byId<HTMLIFrameElement>('frame');
  const onNavigate = (shown: string): void => {
    path.value = shown;
  };
  const show = (): void => {
    try {
      sandbox.showPreview(port.valueAsNumber, frame, { path: path.value, onNavigate });
      frame.hidden = false;
      byId('preview-hint').hidden = true;
    } catch (error) {
      complain(error);
    }
  };
  byId('address').onsubmit = (event): void => {
    event.preventDefault();
    show();
  };
  sandbox.onPortOpen((opened: number) => {
    port.valueAsNumber = opened;
    path.value = '/';
    showTool('preview');
    show();
  });
}
