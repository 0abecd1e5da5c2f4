import { MessageChannel, MessagePort } from '../web/messages.ts';

export default { isMainThread: true, threadId: 0, parentPort: null, workerData: null, MessageChannel, MessagePort };
