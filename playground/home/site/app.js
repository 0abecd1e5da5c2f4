document.querySelector('button').onclick = async () => {
  const response = await fetch('message.txt');
  document.querySelector('output').value = await response.text();
};
