// Writes gzipped shards and an index from a file of URLs, with npm's sitemap.
const [list, hostname] = process.argv.slice(2);
require("sitemap").simpleSitemapAndIndex({ hostname, sourceData: list, destinationDir: "out" });
