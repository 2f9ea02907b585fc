// Sorting and switching. The page is whole without this script, which adds its own controls.
"use strict";

const ROWS_AT_FIRST = 20;

/**
 * @param {string} text
 * @param {(button: HTMLButtonElement) => void} act
 * @returns {HTMLButtonElement}
 */
function makeButton(text, act) {
    const button = document.createElement("button");
    button.type = "button";
    button.textContent = text;
    button.addEventListener("click", () => act(button));
    return button;
}

/**
 * A figure that is not known has no key, and comes last in either direction.
 * @param {HTMLTableCellElement} left
 * @param {HTMLTableCellElement} right
 * @param {number} direction 1 for rising, -1 for falling
 * @returns {number}
 */
function compareCells(left, right, direction) {
    if (left.classList.contains("text")) {
        const [one, other] = [left.textContent || "", right.textContent || ""];
        return direction * one.localeCompare(other, "en", { numeric: true });
    }
    const [one, other] = [left.dataset.key, right.dataset.key];
    if (one === undefined || other === undefined) {
        return Number(one === undefined) - Number(other === undefined);
    }
    return direction * (Number(one) - Number(other));
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
    const before = heading.getAttribute("aria-sort");
    const rising = before ? before === "descending" : heading.classList.contains("text");
    const column = heading.cellIndex;
    const rows = Array.from(table.tBodies[0].rows);

    rows.sort((one, other) => compareCells(one.cells[column], other.cells[column], rising ? 1 : -1));
    table.tBodies[0].append(...rows);
    table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

/**
 * @param {HTMLTableElement} table
 * @returns {void}
 */
function enliven(table) {
    const rows = table.tBodies[0].rows.length;

    if (table.classList.contains("sortable")) {
        table.querySelectorAll("th").forEach((heading) => {
            const title = heading.textContent || "";
            heading.replaceChildren(makeButton(title, () => sortBy(table, heading)));
        });
    }
    if (rows > ROWS_AT_FIRST + 4 && table.parentElement) {
        const offer = `Show all ${rows} rows`;
        const more = makeButton(offer, (button) => {
            button.textContent = table.classList.toggle("short") ? offer : "Show fewer";
        });
        more.className = "more";
        table.classList.add("short");
        table.parentElement.dataset.rows = `The first ${ROWS_AT_FIRST} of ${rows} rows.`;
        table.parentElement.after(more);
    }
}

/**
 * @returns {void}
 */
function switchTheme() {
    const root = document.documentElement;
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

document.querySelectorAll("table").forEach(enliven);
document.querySelectorAll("nav").forEach((nav) => nav.append(makeButton("Light / dark", switchTheme)));
