// Crawls with spider and prints how many pages it visited.
const { Website } = require("@spider-rs/spider-rs");

const website = new Website(process.argv[2]).withRespectRobotsTxt(true).build();
website.crawl().then(() => console.log(website.size));
