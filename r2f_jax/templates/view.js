for (const result of document.querySelectorAll(".result")) {
  const claims = [...result.querySelectorAll(".claim")];
  const source = result.querySelector(".source");

  function choose(claim) {
    for (const each of claims) each.setAttribute("aria-pressed", each === claim);
    for (const mark of source.querySelectorAll(".chosen")) mark.classList.remove("chosen");
    const marks = [...source.querySelectorAll(`mark[data-claims~="${claim.dataset.claim}"]`)];
    for (const mark of marks) mark.classList.add("chosen");
    if (marks.length) source.scrollTop = marks[0].offsetTop - source.clientHeight / 3;
    const evidence = marks.map((mark) => mark.textContent).join(" ");
    result.querySelector(".spoken").textContent = `Evidence: ${evidence || "none"}`;
  }

  claims.forEach((claim, number) => {
    claim.addEventListener("click", () => choose(claim));
    claim.addEventListener("keydown", (event) => {
      const next = claims[number + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      next.focus();
      choose(next);
    });
  });
  const first = result.querySelector(".contradicted, .unsupported") ?? result.querySelector(".supported");
  if (first) choose(first);
}
