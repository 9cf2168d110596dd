// The keyboard. A key that is not named here keeps its usual meaning.

const ZOOM_STEP = 1.6, MOVE_PIXELS = 40;

function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (shortcut || event.isComposing || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function bindKeys(player) {
  const { view } = player, [find, panel] = [byId("find"), byId("panel")];
  const zoomIn = () => view.zoomBy(ZOOM_STEP), zoomOut = () => view.zoomBy(1 / ZOOM_STEP);
  const move = (right, down) => () => view.moveBy(right * MOVE_PIXELS, down * MOVE_PIXELS);
  const follow = () => player.chosen && player.visit(player.chosen);
  onKeys(byId("map"), {
    ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1),
    "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: () => player.showAll(), f: follow, F: follow,
    Enter: () => player.choose(player.under(view.middle, Infinity)),
    " ": () => player.toggle(),
  });

  const step = (sign) => () => player.seek(player.now + sign * byId("speed").value);
  onKeys(byId("time"), {
    ArrowLeft: step(-1), ArrowDown: step(-1), ArrowRight: step(1), ArrowUp: step(1),
    " ": () => player.toggle(),
  });

  const walk = (down) => () => {
    const stops = [find, ...panel.querySelectorAll("button, h3")];
    stops[stops.indexOf(document.activeElement) + down]?.focus();
  };
  onKeys(panel, { ArrowDown: walk(1), ArrowUp: walk(-1) });
  onKeys(find, {
    ArrowDown: walk(1),
    Enter: () => find.value.trim() && !player.chosen && panel.querySelector("li button")?.click(),
  });
  onKeys(byId("replay"), {
    Escape: () => {
      if (!player.chosen) find.value = "";
      player.choose(null);
    },
  });
}
