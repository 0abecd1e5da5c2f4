import { VitePWA } from 'vite-plugin-pwa';

const workbox = { globPatterns: ['**/*'], maximumFileSizeToCacheInBytes: 5e6 };
export default { plugins: [VitePWA({ registerType: 'autoUpdate', manifest: false, workbox })] };
