// Updates what is shown without disturbing a reader: what has not changed keeps its selection, focus and open state.

/** For children without listeners, since an old element may stand in for a new one. @param {Element} element @param {...Child} children */
export function patch(element, ...children) {
  const wanted = document.createDocumentFragment();
  wanted.append(...children.flatMap((child) => child || []));
  patchChildren(element, wanted);
}

/** @param {Node} shown @param {Node} wanted */
function patchChildren(shown, wanted) {
  const [olds, news] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const surplus of olds.slice(news.length)) surplus.remove();
  for (const [index, node] of news.entries()) {
    const old = olds[index];
    if (old instanceof HTMLDetailsElement && node instanceof HTMLDetailsElement) node.open = old.open;
    if (!old) shown.appendChild(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patchChildren(old, node);
    else old.replaceWith(node);
  }
}
