// Once the mathematics is set, shrink any slide that is too full, and then start the show.
window.MathJax = {
  options: { ignoreHtmlClass: "reveal", processHtmlClass: "math", enableMenu: false },
  startup: {
    pageReady: async () => {
      await MathJax.startup.defaultPageReady();
      for (const slide of document.querySelectorAll("section")) {
        slide.style.cssText = "display: block; width: 1280px; height: 720px; visibility: visible";
        let size = 32;
        while (size > 18 && (slide.scrollHeight > 720 || slide.scrollWidth > 1280)) {
          slide.style.fontSize = `${--size}px`;
        }
        slide.style.cssText = `font-size: ${size}px`;
      }
      const look = { width: 1280, height: 720, center: false, transition: "none" };
      const paper = { pdfSeparateFragments: false, pdfMaxPagesPerSlide: 1 };
      await Reveal.initialize({ ...look, ...paper, hash: true, slideNumber: "c/t", scrollActivationWidth: 0 });
    },
  },
};
