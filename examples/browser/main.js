import { Sandbox } from 'hermitsh';

const form = document.querySelector('form');
const output = document.querySelector('output');
const sandbox = await Sandbox.create({ files: { 'todo.txt': 'milk\nTODO bread\n' } });

async function run() {
  try {
    const { stdout, stderr, exitCode } = await sandbox.exec(form.elements.script.value, { timeoutMs: 30_000 });
    output.textContent = `${stdout}${stderr}[exit ${exitCode}]`;
  } catch (error) {
    output.textContent = error.message;
  }
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
run();
