// Images of a document's pages. The user can switch between them and the document's text.

import { button, element, fill, line } from "./dom.js";
import { ask } from "./server.js";

let prefersText = false; // The user's last choice carries over to the next document.

// Returns the elements that go before the text.
export function pagesOf(card, text) {
  const [controls, picture] = [line(), element("div", { id: "page", tabIndex: 0, hidden: true })];

  async function show(number) {
    const reply = await ask("page", { id: card.id, page: number });
    if (!reply?.pages) return;
    fill(picture, element("img", { src: `data:image/png;base64,${reply.png}`, alt: `Page ${number} of the document` }));
    const turn = (caption, by) => button(caption, () => show(number + by), { disabled: number + by < 1 || number + by > reply.pages });
    const arrange = () => {
      [picture.hidden, text.hidden] = [prefersText, !prefersText];
      const toggle = button(prefersText ? "Show the page" : "Show the text, to point at values", () => {
        prefersText = !prefersText;
        arrange();
        controls.firstChild.focus();
      });
      fill(controls, toggle, !prefersText && reply.pages > 1 && [turn("Previous page", -1), `${number} of ${reply.pages}`, turn("Next page", 1)]);
    };
    arrange();
  }

  show(1);
  return [controls, picture];
}
