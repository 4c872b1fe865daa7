// Writes a sitemap with sitemap-generator and prints how many pages it listed.
const generator = require("sitemap-generator")(process.argv[2], {
  filepath: "sitemap.xml",
  interval: 1, // by default it waits 250 ms between requests
  maxConcurrency: Number(process.argv[3]),
  httpAgent: new (require("http").Agent)({ keepAlive: true }),
  httpsAgent: new (require("https").Agent)({ keepAlive: true }),
});
let pages = 0;
generator.on("add", () => pages++);
generator.on("done", () => console.log(pages));
generator.start();
