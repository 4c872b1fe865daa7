import { Link } from "react-router";

export default function Team() {
  return <Link to="/team/sales">Sales</Link>;
}
