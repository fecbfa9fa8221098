// Put a moving figure in the place of each still picture that has frames beside it. Plotly only
// draws: its own slider takes no key, so the controls are the browser's.
addEventListener("DOMContentLoaded", () => {
  const MILLISECONDS_A_STEP = 700;

  function element(tag, parent, attributes = {}, ...content) {
    const made = parent.appendChild(document.createElement(tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...content);
    return made;
  }

  // Panels lie side by side where there is room, and otherwise one above another.
  function layoutFor(place, stored) {
    const { title, sliders, updatemenus, ...layout } = structuredClone(stored);
    const isSlide = place.closest(".reveal");
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const em = isSlide ? 22 : Math.min(rem, place.clientWidth / 16);
    const panels = layout.grid.columns;
    Object.assign(layout, {
      width: isSlide ? 1200 : place.clientWidth,
      height: isSlide ? 450 : Math.max(14 * em, Math.min(22 * em, 0.6 * innerHeight)),
      font: { size: 0.78 * em },
      margin: { l: em, r: em, t: 1.8 * em, b: em },
      uirevision: "kept",
    });
    if (layout.width < 35 * em) {
      Object.assign(layout.grid, { rows: panels, columns: 1, ygap: 0.36 });
      layout.height = (7 + 13 * panels) * em;
    }
    layout.legend.maxheight = 1;
    for (const name of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
      layout[name].automargin = true;
    }
    return layout;
  }

  function animate(place) {
    const { data, frames, layout, config } = JSON.parse(place.querySelector("script").textContent);
    const control = layout.sliders[0].currentvalue.prefix.trim();
    const steps = frames.map((frame) => `${control} ${frame.name}`);
    const sentence = (step) => frames[step].layout.title.text.replaceAll("<br>", " ");
    const words = (step) => [
      Object.assign(document.createElement("strong"), { textContent: `${steps[step]}. ` }),
      sentence(step),
    ];

    const about = place.querySelector("img").alt.split(". ")[0];
    const plot = element("div", place, { class: "plot", role: "img" });
    const panel = element("div", place, { class: "panel", "data-prevent-swipe": "" });
    const sentences = element("div", panel, { class: "sentences" });
    frames.forEach((_, step) => element("div", sentences, { "aria-hidden": true }, ...words(step)));
    const said = element("div", sentences, { class: "said", "aria-live": "polite" });
    const handles = element("div", panel, { class: "handles" });
    const button = element("button", handles, { type: "button" }, "Play");
    const range = element("input", handles, {
      type: "range",
      max: frames.length - 1,
      value: layout.sliders[0].active,
      autocomplete: "off",
      "aria-label": `${control.replace(/ =$/, "")}, in the figure: ${about}`,
    });

    let width;
    function show() {
      const step = range.valueAsNumber;
      range.setAttribute("aria-valuetext", steps[step]);
      plot.setAttribute("aria-label", `${about}. ${steps[step]}. ${sentence(step)}`);
      said.replaceChildren(...words(step));
      width = place.clientWidth;
      const traces = data.map((trace, i) => structuredClone({ ...trace, ...frames[step].data[i] }));
      Plotly.react(plot, traces, layoutFor(place, layout), config);
    }

    let timer;
    function pause() {
      timer = clearInterval(timer);
      button.textContent = "Play";
    }
    function advance() {
      range.value = (range.valueAsNumber + 1) % frames.length;
      show();
      if (range.value === range.max) pause();
    }
    button.addEventListener("click", () => {
      if (timer) return pause();
      timer = setInterval(advance, MILLISECONDS_A_STEP);
      button.textContent = "Pause";
      advance();
    });
    range.addEventListener("input", () => {
      pause();
      show();
    });
    show();

    if (place.closest(".reveal")) {
      place.closest(".reveal").addEventListener("slidechanged", pause);
      // The show ignores keys on a range. They must turn the slide from a remote, and after a click.
      range.addEventListener("keydown", ({ key }) => /^(Page|Escape| )/.test(key) && range.blur());
      range.addEventListener("click", () => range.blur());
      button.addEventListener("pointerup", () => setTimeout(() => button.blur()));
      button.addEventListener("keydown", (event) => event.key === " " && event.stopPropagation());
    } else {
      // The browser would scroll only as far as the handle, and leave the figure out of sight.
      panel.addEventListener("focusin", ({ target }) => {
        if (target.matches(":focus-visible")) place.scrollIntoView({ block: "end", behavior: "instant" });
      });
      const refit = () => place.clientWidth !== width && show();
      new ResizeObserver(() => requestAnimationFrame(refit)).observe(place);
    }
  }

  if (!location.search.includes("print-pdf")) document.querySelectorAll(".slider").forEach(animate);
});
