// Writes gzipped shards and an index from a file of URLs, with npm's sitemap.
// Its own gzip takes a trip to a thread for every URL; "gzip-after" compresses each finished shard instead.
const fs = require("fs");
const [list, hostname, mode] = process.argv.slice(2);
const gzip = mode !== "gzip-after";

require("sitemap").simpleSitemapAndIndex({ hostname, sourceData: list, destinationDir: "out", gzip });
process.once("beforeExit", () => {
  for (const name of gzip ? [] : fs.readdirSync("out")) {
    fs.writeFileSync(`out/${name}.gz`, require("zlib").gzipSync(fs.readFileSync(`out/${name}`)));
  }
});
