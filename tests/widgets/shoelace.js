import "@shoelace-style/shoelace/dist/components/button/button.js";
import "@shoelace-style/shoelace/dist/components/checkbox/checkbox.js";
import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/themes/light.css";

document.getElementById("app").innerHTML = `
  <sl-input label="Name"></sl-input>
  <sl-select label="Size"><sl-option value="small">Small</sl-option><sl-option value="large">Large</sl-option></sl-select>
  <sl-checkbox>Gift</sl-checkbox>
  <sl-button>Done</sl-button>`;

const [name, size, gift, done] = document.getElementById("app").children;
done.addEventListener("click", () => {
  document.getElementById("state").textContent = [name.value, size.value, gift.checked].join(" ");
});
