import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Navigate, Route, Routes, useParams } from "react-router";

const Team = lazy(() => import("./team.jsx"));

function Product() {
  const { id } = useParams();
  const [related, setRelated] = useState([]);
  useEffect(() => void fetch(`/api/${id}`).then((reply) => reply.json()).then(setRelated), [id]);
  return related.map((other) => <Link key={other} to={`/products/${other}`}>Product {other}</Link>);
}

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <nav>
      {["/", "/products/0", "/team", "/old", "/account", "/print"].map((to) => <Link key={to} to={to}>{to}</Link>)}
    </nav>
    <Routes>
      <Route path="/" element={<h1>Shop</h1>} />
      <Route path="/products/:id" element={<Product />} />
      <Route path="/team" element={<Suspense><Team /></Suspense>} />
      <Route path="/team/:name" element={<h1>One of us</h1>} />
      <Route path="/old" element={<Navigate to="/new" replace />} />
      <Route path="/new" element={<h1>Moved here</h1>} />
      <Route path="/account" element={<meta name="robots" content="noindex" />} />
      <Route path="/print" element={<link rel="canonical" href="/" />} />
    </Routes>
  </BrowserRouter>,
);
