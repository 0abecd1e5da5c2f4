import 'hermitsh/element';
import { Sandbox } from 'hermitsh/core';
import { StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';

const own = await Sandbox.create({ files: { own: 'own\n' } });
const options = { env: { WHO: 'react' } };

function App() {
  const [script, setScript] = useState('echo $WHO; cat note');
  return (
    <>
      <hermit-run id="named" sandbox="shared" options={options} onhermit-result={() => setScript('echo again')}>
        {script}
        <pre data-file="note">{'<noted>'}</pre>
      </hermit-run>
      <hermit-run id="given" sandbox={own}>
        cat own
      </hermit-run>
      <hermit-shell id="terminal" sandbox="shared">
        cat note
      </hermit-shell>
    </>
  );
}

createRoot(document.getElementById('root')).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
