// Runs in each page before its own scripts. Tells whether the page is still at work, and what it has become.
(() => {
  const LOOK_MS = 50;
  const SOON_MS = 2000;
  const { setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame, requestIdleCallback: whenIdle } = window;
  const { Promise, MutationObserver } = window; // as they were before any library replaced them

  const timers = new Set();
  for (const name of ["Timeout", "Interval"]) {
    const { [`set${name}`]: set, [`clear${name}`]: clear } = window;
    window[`set${name}`] = (action, delay, ...rest) => {
      const id = set(action, delay, ...rest);
      if (!(delay > SOON_MS)) {
        timers.add(id);
        if (name === "Timeout") later(() => timers.delete(id), delay);
      }
      return id;
    };
    window[`clear${name}`] = (id) => {
      timers.delete(id);
      clear(id);
    };
  }

  async function isCalm() {
    let changed = false;
    const observer = new MutationObserver(() => (changed = true));
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    await new Promise((done) => later(done, LOOK_MS));
    await new Promise((done) => {
      nextFrame(done);
      later(done, 10 * LOOK_MS);
    });
    const { didTimeout } = await new Promise((done) => whenIdle(done, { timeout: 2 * LOOK_MS }));
    observer.disconnect();
    // A page without a link is most likely waiting for something that we cannot see, such as its database.
    return !(changed || didTimeout || timers.size) && document.readyState === "complete" && document.links.length > 0;
  }

  function shadowMarkup(root) {
    const shadows = [...root.querySelectorAll("*")].map((element) => element.shadowRoot).filter(Boolean);
    return shadows.map((shadow) => shadow.innerHTML + shadowMarkup(shadow)).join("");
  }

  function snapshot(mostCharacters) {
    for (const fallback of document.querySelectorAll("noscript")) {
      // Its links are still links, but its directives are not meant for a reader that runs scripts.
      if (fallback.closest("head") || /<meta/i.test(fallback.innerHTML)) fallback.remove();
    }
    const html = `<!DOCTYPE html>${document.documentElement?.outerHTML ?? ""}${shadowMarkup(document)}`;
    return [location.href, html.slice(0, mostCharacters).toWellFormed()];
  }

  // Going to a blank page would do the same, but costs a new process for every page.
  async function retire() {
    window.stop();
    await new Promise((done) => later(done));
    document.open(); // drops every listener, so that nothing runs when the next page takes over
    document.close();
    for (let id = later(() => {}); id > 0; id--) cancel(id);
    window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
    sessionStorage.clear();
    window.name = "";
  }

  Object.defineProperty(window, "__crawler", { value: { isCalm, snapshot, retire } });
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
})();
