// A <button class="copy"> copies the text of the element before it.

const SHOWN_MS = 2000;

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("button.copy")) return;
  try {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  } catch {
    // A notebook's frame may not use the clipboard.
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), SHOWN_MS);
});

runshape.download = (name, address) => {
  const file = `${name.toLowerCase().replace(/\W+/g, "-")}.svg`;
  Object.assign(document.createElement("a"), { href: address, download: file }).click();
};
