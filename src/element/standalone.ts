import { defineElements } from './define.ts';

export { configure } from './sandboxes.ts';

// For a script tag. The whole package is being served, so every program is within reach.
defineElements(() => import('hermitsh'));
