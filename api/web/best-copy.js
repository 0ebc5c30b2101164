// Which files stand for a post. The copies of a picture form a group, and each of them shows the best one's files.

/** The best copy's files, with the post's own text and alt text where they lack them. @param {Post} post */
export function shownMedia({ media: own, bestCopy }) {
  if (!bestCopy) return own;
  // An admin can join a gallery and a single picture, and then nobody knows which file is which.
  if (bestCopy.media.length !== own.length) return bestCopy.media;
  return bestCopy.media.map((best, index) => ({
    ...best,
    alt: own[index].alt ?? best.alt,
    text: best.text || own[index].text,
  }));
}

/** For lists in which copies have to be told apart. @param {Post} post @returns {Post} */
export const withOwnFiles = (post) => ({ ...post, bestCopy: null });

/** The id of its original, which may be its own. @param {Post} post */
export const groupOf = (post) => post.repostOf ?? post.id;

/** @param {Post} post */
export const hasCopies = (post) => post.repostOf !== null || post.repostCount > 0;
