import "bootstrap";
import "bootstrap/dist/css/bootstrap.css";
import IMask from "imask";
import $ from "jquery";
import Quill from "quill";
import "quill/dist/quill.core.css";
import select2 from "select2";
import "select2/dist/css/select2.css";

window.jQuery = $;
select2(window, $);

$("#app").html(`
  <p><label for="country">Country</label> <select id="country"><option>Chile</option><option>Peru</option></select></p>
  <div class="dropdown">
    <button class="btn" data-bs-toggle="dropdown" aria-expanded="false">Actions</button>
    <ul class="dropdown-menu"><li><button class="dropdown-item">Copy</button><li><button class="dropdown-item">Move</button></ul>
  </div>
  <p><span class="star">Star</span></p>
  <p><label>Phone <input id="phone"></label></p>
  <div id="story"></div>
  <button id="done">Done</button>`);

$("#country").select2({ width: 200 });
const phone = IMask($("#phone")[0], { mask: "(000) 000-0000" });
const story = new Quill("#story", { placeholder: "Story" });
let [action, star] = ["", ""];
$(document).on("click", ".dropdown-item", (event) => (action = event.target.textContent));
$(document).on("click", ".star", () => (star = "starred"));
$("#done").on("click", () => {
  $("#state").text([$("#country").val(), action, star, phone.value, story.getText().replaceAll("\n", "/")].join(" "));
});
