// What the SDK's client needs and Debian 12's Node lacks.

Array.prototype.toReversed ??= function () {
  return [...this].reverse();
};
