// Keeping the newest step in view, unless the reader has scrolled back.

const NEAR_THE_END = 48;
const root = document.documentElement;
let isFollowing = false;
let lastPlace = 0;

addEventListener("scroll", () => {
  if (root.scrollHeight - scrollY - innerHeight < NEAR_THE_END) isFollowing = true;
  else if (scrollY < lastPlace) isFollowing = false;
  lastPlace = scrollY;
});

/** Follow an element as it grows. Returns the function that ends this. */
export function follow(element) {
  const observer = new ResizeObserver(() => isFollowing && scrollTo(0, root.scrollHeight));
  isFollowing = true;
  observer.observe(element);
  return (last) => {
    observer.disconnect();
    if (!isFollowing) return;
    scrollTo(0, root.scrollHeight);
    // A tall answer is read from its top.
    const covered = parseFloat(getComputedStyle(root).scrollPaddingTop);
    if (last.getBoundingClientRect().top < covered) last.scrollIntoView();
  };
}
