import { defineLazy } from '../core/lazy.ts';
import { timerFunctions } from '../core/timers.ts';

const timers = { ...timerFunctions };
defineLazy(timers, 'promises', (): unknown => require('node:timers/promises'));

export default timers;
