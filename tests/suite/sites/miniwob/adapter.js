/* global core, WOB_RAW_REWARD_GLOBAL */
// Starts one episode, seeded by ?seed=N, with no time limit and no visible score.
// The first ending counts: neither the cover nor a reload gives a second try.
globalThis.episode = {
  goal() {
    const utterance = core.getUtterance();
    return utterance.utterance ?? utterance;
  },
  rawReward: () => Number(sessionStorage.rawReward ?? 0),
};

addEventListener("pageshow", () => {
  const end = core.endEpisode;
  core.endEpisode = (...args) => {
    end(...args);
    sessionStorage.rawReward ??= WOB_RAW_REWARD_GLOBAL;
  };
  core.EPISODE_MAX_TIME = 1e9;
  core.countdownTimer = () => {};
  core.hideDisplay();
  document.getElementById("click-canvas").style.display = "none";
  core.cover_div.onclick = null;
  core.cover_div.textContent = "Finished";
  core.setDataMode("train");
  Math.seedrandom(Number(core.QueryString.seed));
  core.startEpisodeReal();
}, { once: true });
